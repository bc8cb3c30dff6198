import com.sun.net.httpserver.HttpServer;
import com.sun.xml.ws.util.RuntimeVersion;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import javax.jws.Oneway;
import javax.jws.WebParam;
import javax.jws.WebResult;
import javax.jws.WebService;
import javax.jws.soap.SOAPBinding;
import javax.xml.bind.annotation.XmlType;
import javax.xml.ws.Endpoint;
import javax.xml.ws.Holder;
import javax.xml.ws.RequestWrapper;
import javax.xml.ws.ResponseWrapper;
import javax.xml.ws.WebFault;

/** The shop of suite/servers.py in Metro, which writes the WSDL and a schema that it imports. */
public final class MetroShop extends Peer {
    private static final String NS = "urn:lather:shop";

    @XmlType(name = "Line", namespace = NS, propOrder = {"item", "price"})
    public static final class Line {
        public String item;
        public BigDecimal price;
    }

    @XmlType(name = "Order", namespace = NS, propOrder = {"number", "gift", "data", "lines"})
    public static final class Order {
        public long number;
        public boolean gift;
        public byte[] data;
        public List<Line> lines = new ArrayList<>();
    }

    @XmlType(name = "Receipt", namespace = NS, propOrder = {"order", "summary"})
    public static final class Receipt {
        public Order order;
        public String summary;
    }

    @XmlType(name = "Session", namespace = NS)
    public static final class Session {
        public String user;
    }

    @XmlType(name = "Refused", namespace = NS)
    public static final class Refused {
        public long number;
    }

    @WebFault(name = "Refusal", targetNamespace = NS)
    public static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;
        private final transient Refused detail;

        public Refusal(String reason, Refused detail) {
            super(reason);
            this.detail = detail;
        }

        public Refused getFaultInfo() {
            return detail;
        }
    }

    // Debian's Metro cannot generate the wrappers of the document style, so these are written out.
    public static final class OrderRequest {
        public Order order;
    }

    public static final class OrderReply {
        public Receipt result;
    }

    public static final class Note {
        public String text;
    }

    public static final class Empty {}

    public static final class Text {
        public String result;
    }

    @WebService(name = "Shop", targetNamespace = NS)
    public interface DocumentPort {
        @RequestWrapper(className = "MetroShop$OrderRequest")
        @ResponseWrapper(className = "MetroShop$OrderReply")
        @WebResult(name = "result")
        Receipt order(@WebParam(name = "order") Order order) throws Refusal;

        @Oneway
        @RequestWrapper(className = "MetroShop$Note")
        void note(@WebParam(name = "text") String text);

        @RequestWrapper(className = "MetroShop$Empty")
        @ResponseWrapper(className = "MetroShop$Text")
        @WebResult(name = "result")
        String noted();

        @RequestWrapper(className = "MetroShop$Empty")
        @ResponseWrapper(className = "MetroShop$Text")
        @WebResult(name = "result")
        String greet(@WebParam(name = "Session", targetNamespace = NS, header = true, mode = WebParam.Mode.INOUT)
                     Holder<Session> session);
    }

    @WebService(name = "Shop", targetNamespace = NS)
    @SOAPBinding(style = SOAPBinding.Style.RPC)
    public interface RpcPort {
        Receipt order(@WebParam(name = "order") Order order) throws Refusal;

        @Oneway
        void note(@WebParam(name = "text") String text);

        String noted();

        String greet(@WebParam(name = "Session", targetNamespace = NS, header = true, mode = WebParam.Mode.INOUT)
                     Holder<Session> session);
    }

    public static class Shop {
        private volatile String note = "";

        public Receipt order(Order order) throws Refusal {
            if (order.lines.isEmpty()) {
                var detail = new Refused();
                detail.number = order.number;
                throw new Refusal("an order needs a line", detail);
            }
            var receipt = new Receipt();
            receipt.order = order;
            receipt.summary = order.number + (order.gift ? " gift " : " plain ") + order.data.length;
            for (Line line : order.lines)
                receipt.summary += " " + line.item + "=" + line.price;
            return receipt;
        }

        public void note(String text) {
            note = text;
        }

        public String noted() {
            return note;
        }

        public String greet(Holder<Session> session) {
            String user = session.value.user;
            session.value.user += "!";
            return user;
        }
    }

    @WebService(endpointInterface = "MetroShop$DocumentPort", targetNamespace = NS)
    public static final class DocumentShop extends Shop implements DocumentPort {}

    @WebService(endpointInterface = "MetroShop$RpcPort", targetNamespace = NS)
    public static final class RpcShop extends Shop implements RpcPort {}

    private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);

    private MetroShop() throws IOException {
        server.start();
    }

    @Override
    List<Object> answer(String verb, String[] arguments) {
        String path = "/" + arguments[0] + "/" + arguments[1];
        // The one name of SOAP 1.2 under which Metro writes a WSDL.
        String binding = arguments[1].equals("1.2") ? "http://java.sun.com/xml/ns/jaxws/2003/05/soap/bindings/HTTP/"
                                                    : "http://schemas.xmlsoap.org/wsdl/soap/http";
        Endpoint.create(binding, arguments[0].startsWith("rpc") ? new RpcShop() : new DocumentShop())
            .publish(server.createContext(path));
        return fields("http://127.0.0.1:" + server.getAddress().getPort() + path + "?wsdl");
    }

    public static void main(String[] arguments) throws IOException {
        // The server's thread would outlive a failure of this one.
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        new MetroShop().serve(RuntimeVersion.VERSION.MAJOR_VERSION);
        System.exit(0);
    }
}
